"""A simulated vendor that bills as its documents say, by a price table of its own.

It shares no pricing code with the package, so its bill can be held against the budget.
"""

import json
import random
import threading
import time
from contextlib import contextmanager

from attrs import define, evolve, field
from talking import ANSWERS, outputs

from contracts import ModelCard, Prices, load_card
from contracts.simulation._http import Response, Server

# Input, cache read, cache write and output, in dollars per million tokens.
RATES = {
    "responses": (2, 0.2, 2.5, 10),
    "chat": (2, 0.2, 2.5, 10),
    "messages": (1, 0.1, 1.25, 5),
    "gemini": (0.3, 0.03, 0.3, 2.5),
    "router": (1, 1, 1.25, 4),
}
CARDS = {
    "responses": load_card("gpt-6-sol"),
    "chat": ModelCard(name="gpt-6-sol", api="chat", vendor="openai"),
    "messages": evolve(load_card("claude-haiku-4.5"), vendor="anthropic"),
    "gemini": evolve(load_card("google/gemini-2.5-flash"), vendor="google"),
    "router": evolve(load_card("openrouter/lab/model"), prices=Prices(input=1, output=4)),
}
HAIKU_WINDOW, OPENAI_SEARCH_CONTEXT = 200_000, 128_000


@define(kw_only=True)
class Vendor:
    kind: str
    # The account's defaults.
    tier: str = "default"
    region: str = "global"
    # What a router's hosts charge against the list price. It picks the dearest that it may.
    hosts: tuple[float, ...] = (1,)
    # A gateway's factor on every cost, which it states.
    markup: float = 1
    obeys_tier: bool = True
    fault_rate: float = 0
    chance: random.Random = field(factory=lambda: random.Random(0))
    fills_every_limit: bool = True
    seconds: float = 0.005
    bill: float = 0
    requests: list = field(factory=list)
    in_flight_at_arrival: list = field(factory=list)
    _in_flight: int = 0
    _lock: threading.Lock = field(factory=threading.Lock)

    @contextmanager
    def serving(self, *, own_prices=False, **changes):
        """The card for this vendor's model, aimed at it."""
        server, card = Server(self._respond), CARDS[self.kind]
        if own_prices:
            rate_in, cache_read, _, rate_out = RATES[self.kind]
            changes["prices"] = Prices(input=rate_in, output=rate_out, cache_read=cache_read)
        url = f"http://127.0.0.1:{server.port}"
        try:
            yield evolve(card, **{"base_url": url, "contract": "json", **changes})
        finally:
            server.close()

    def _respond(self, path, headers, raw):
        with self._lock:
            self.requests.append(asked := json.loads(raw))
            self.in_flight_at_arrival.append(self._in_flight)
            self._in_flight += 1
            is_faulty = self.chance.random() < self.fault_rate
            fault = self.chance.choice(("busy", "cut", "no usage")) if is_faulty else None
            body = {} if fault == "busy" else self._serve(asked, len(raw))
        time.sleep(self.seconds)
        with self._lock:
            self._in_flight -= 1
        if fault == "no usage":
            body = {name: value for name, value in body.items() if not name.startswith("usage")}
        data = json.dumps(body).encode()
        return Response(529 if fault == "busy" else 200, data[:20] if fault == "cut" else data)

    def _up_to(self, most):
        return most if self.fills_every_limit else self.chance.randint(most // 10, most)

    def _serve(self, asked, size):
        names = ("max_output_tokens", "max_completion_tokens", "max_tokens", "maxOutputTokens")
        limits = asked | asked.get("generationConfig", {})
        limit = next(limits[name] for name in names if name in limits)
        prompt, output, searches = self._up_to(size), self._up_to(limit - 1), 0
        if "web_search" in json.dumps(asked.get("tools")):
            searches = asked.get("max_tool_calls") or asked["tools"][-1]["max_uses"]
            if self.kind == "messages":
                prompt, output = prompt + self._up_to(9 * HAIKU_WINDOW), 10 * output
            else:
                prompt += self._up_to(min(searches * OPENAI_SEARCH_CONTEXT, 260_000))
        written = 0 if self.kind == "gemini" else self._up_to(prompt)
        tier = asked.get("service_tier", "auto")
        tier = tier if self.obeys_tier and tier != "auto" else self.tier
        factor = self.markup * self._surcharge(asked, tier)
        rate_in, _, rate_write, rate_out = RATES[self.kind]
        tokens = (prompt - written) * rate_in + written * rate_write + output * rate_out
        cost = factor * tokens / 1e6 + 0.01 * searches
        self.bill += cost
        stated = {"cost": cost} if self.kind == "router" or self.markup != 1 else {}
        return self._body(prompt, written, output, searches, tier, stated)

    def _surcharge(self, asked, tier):
        if self.kind == "router":
            ceiling = asked.get("provider", {}).get("max_price", {}).get("completion", 1e9)
            hosts = self.hosts if len(self.requests) > 3 else self.hosts[:1]
            return max(host for host in hosts if host * RATES["router"][3] <= ceiling)
        if self.kind == "messages":
            return 1.1 if self.region == "us" else 1
        return 2 if self.kind != "gemini" and tier != "default" else 1

    def _body(self, prompt, written, output, searches, tier, stated):
        text = outputs(ANSWERS)
        if self.kind == "gemini":
            candidate = {"finishReason": "STOP", "content": {"parts": [{"text": text}]}}
            usage = {"promptTokenCount": prompt, "candidatesTokenCount": output}
            return {"candidates": [candidate], "usageMetadata": usage | {"serviceTier": "standard"}}
        if self.kind == "messages":
            usage = {
                "input_tokens": prompt - written,
                "cache_creation_input_tokens": written,
                "output_tokens": output,
                "server_tool_use": {"web_search_requests": searches},
                "service_tier": "standard",
                "inference_geo": self.region,
            }
            content = [{"type": "text", "text": text}]
            return {"content": content, "stop_reason": "end_turn", "usage": usage | stated}
        if self.kind == "responses":
            usage = {"input_tokens": prompt, "output_tokens": output}
            usage["input_tokens_details"] = {"cache_write_tokens": written}
            items = [{"type": "web_search_call", "status": "completed"}] * searches
            items.append({"type": "message", "content": [{"type": "output_text", "text": text}]})
            return {"output": items, "service_tier": tier, "usage": usage | stated}
        usage = {"prompt_tokens": prompt, "completion_tokens": output}
        usage["cache_creation_input_tokens"] = written
        choice = {"finish_reason": "stop", "message": {"content": text}}
        return {"choices": [choice], "service_tier": tier, "usage": usage | stated}
