"""A model's web searches, and whether they may have shown it the published references."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

import attrs

# Not "policy benchmark", which is what a search for a health plan's premium may well say.
_BENCHMARK = re.compile(r"policybench|policy[\s_+-]bench(?![a-z])", re.IGNORECASE)
_HOST = re.compile(r"\s*(?:\w+://(?:[^/@]*@)?)?([\w.-]+)(?:[:/?#]\S*)?\s*")


@attrs.frozen
class Source:
    """A page that a web search gave."""

    url: str = ""
    title: str = ""

    def is_on(self, domains: Iterable[str]) -> bool:
        """Gemini gives the address of a redirect, and the page's own domain as its title."""
        found = filter(None, map(_HOST.fullmatch, (self.url, self.title)))
        hosts = [f".{each[1].lower().rstrip('.')}" for each in found]
        return any(host.endswith(f".{domain.lower()}") for domain in domains for host in hosts)


@attrs.frozen
class Search:
    """The web searches that the provider made for the model in one turn."""

    turn: int = 0
    queries: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()

    @property
    def mentions_benchmark(self) -> bool:
        texts = (*self.queries, *(f"{source.url} {source.title}" for source in self.sources))
        return any(_BENCHMARK.search(unquote(text)) for text in texts)

    def may_have_found_references(self, blocked_domains: tuple[str, ...]) -> bool:
        return self.mentions_benchmark or any(each.is_on(blocked_domains) for each in self.sources)
