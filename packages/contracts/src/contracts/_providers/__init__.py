"""Sends one request to a model's provider, and says what came of it.

In the order that a request passes through them:

formats          one adapter for each wire format, which writes requests and reads replies
outgoing         a request's bytes, and the bounds on what it can use
sending          one try: it holds the key, and settles the cost
connections      the HTTP client under the vendors' SDKs
verdict          whether a reply is the model's own doing
faults           what an error means, and whether to try again
signs            the tables of servers' words behind those two

`single_request` and `provider` offer the same to experiments that are no conversation.
"""
