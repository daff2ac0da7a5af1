"""The verifier, one section a module. `boundary._evidence.verify_script` joins them into one file.

So a section imports only the standard library and, by name, from the sections before it; no two
define one name; and all keep to Python 3.9. What it repeats of the runner is repeated on purpose:
a check that shared the runner's code would share its mistakes.
"""
