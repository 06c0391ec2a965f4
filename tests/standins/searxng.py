"""A SearXNG, which like the real one refuses a format that its settings leave out."""

from aiohttp import web

from tests.standins.server import Server, json_response


class SearXNG(Server):
    def __init__(self):
        self.formats, self.results, self.unresponsive, self.queries = ["html", "json"], [], [], []

    @property
    def url(self):
        return f"http://{self.address}"

    def routes(self):
        return [web.get("/search", self._search)]

    async def _search(self, request):
        if request.query.get("format", "html") not in self.formats:
            return web.Response(status=403)
        if not (query := request.query.get("q")):
            return json_response({"error": "No query"}, 400)
        self.queries.append(query)
        answer = {"query": query, "results": self.results, "unresponsive_engines": self.unresponsive}
        return json_response(answer | {"answers": [], "infoboxes": [], "suggestions": []})
