"""Confluence Cloud or Data Center, with one space. It answers 400 to any parameter that the API does not have."""

import base64
import time
from dataclasses import dataclass

from aiohttp import web
from yarl import URL

from tests.standins.server import Server, json_response

USER, TOKEN, KEY, SPACE_ID = "ana@acme.test", "zorblak-token", "TEAM", 77


@dataclass
class Content:
    title: str
    body: str = ""
    parent: int | None = None
    type: str = "page"
    status: str = "current"
    version: int = 1
    readers: str = ""
    """`user` or `group`, if viewing is restricted."""
    hidden: bool = False
    """From the account that asks."""
    listed: bool = True


class Confluence(Server):
    """`failures` holds a status and a Retry-After for each of the next requests, or None to let one through."""

    def __init__(self, cloud):
        self.cloud, self.context = cloud, "/wiki" if cloud else "/confluence"
        self.content, self.failures, self.requests, self.faults = {}, [], [], []
        self.token, self._not_before = TOKEN, 0

    @property
    def base(self):
        return f"http://{self.address}{self.context}"

    @property
    def space_url(self):
        return f"{self.base}/spaces/{KEY}/overview" if self.cloud else f"{self.base}/display/{KEY}/Home"

    @property
    def bodies_sent(self):
        return sum("storage" in request.query_string for request in self.requests)

    def routes(self):
        paths = {
            "rest/api/user/current": (self._user, ""),
            "rest/api/content/{id}/restriction/byOperation/read": (self._readers, "expand start limit"),
        }
        if self.cloud:
            paths |= {
                "api/v2/spaces": (self._spaces, "keys"),
                "api/v2/pages": (self._pages, "space-id status limit cursor body-format"),
                "api/v2/{type:page|folder}s/{id}": (self._one, "body-format"),
            }
        else:
            paths |= {
                "rest/api/space/{key}": (self._space, ""),
                "rest/api/content": (self._contents, "spaceKey type status expand start limit"),
                "rest/api/content/{id}": (self._one, "expand"),
            }
        return [web.get(f"{self.context}/{path}", self._guarded(*route)) for path, route in paths.items()]

    def _guarded(self, handler, parameters):
        async def answer(request):
            self.requests.append(request)
            if time.monotonic() < self._not_before:
                self.faults.append("Retry-After was not waited for")
            if set(request.query) - set(parameters.split()) or len(set(request.query)) < len(request.query):
                self.faults.append(request.path_qs)
                raise web.HTTPBadRequest
            if self.failures and (failure := self.failures.pop(0)):
                status, seconds = failure
                self._not_before = time.monotonic() + (seconds or 0) - 0.01
                return web.Response(status=status, headers={"Retry-After": str(seconds)} if seconds else {})
            if self.cloud and not self._logged_in(request):
                raise web.HTTPUnauthorized
            return json_response(handler(request))

        return answer

    def _logged_in(self, request):
        basic = "Basic " + base64.b64encode(f"{USER}:{self.token}".encode()).decode()
        return request.headers.get("Authorization") == (basic if self.cloud else f"Bearer {self.token}")

    def _visible(self, request):
        """Data Center takes a bad token for none, and shows such a visitor only the home page."""
        shown = {id: each for id, each in self.content.items() if not each.hidden}
        return shown if self._logged_in(request) else dict(list(shown.items())[:1])

    def _find(self, request):
        if not (found := self._visible(request).get(id := int(request.match_info["id"]))):
            raise web.HTTPNotFound
        return id, found

    def _user(self, request):
        return {"type": "known" if self._logged_in(request) else "anonymous"}

    def _spaces(self, request):
        return {"results": [{"id": str(SPACE_ID), "key": KEY}] * (request.query["keys"] == KEY), "_links": {}}

    def _space(self, request):
        if request.match_info["key"] != KEY:
            raise web.HTTPNotFound
        return {"id": SPACE_ID, "key": KEY}

    def _readers(self, request):
        _, found = self._find(request)
        expanded = [
            kind for kind in ("user", "group") if f"restrictions.{kind}" in request.query.get("expand", "")
        ]
        lists = {kind: {"results": [{"type": kind}] * (found.readers == kind)} for kind in expanded}
        return {"operation": "read", "restrictions": lists}

    def _pages(self, request):
        if request.query["space-id"] != str(SPACE_ID) or int(request.query["limit"]) > 250:
            raise web.HTTPBadRequest
        ids = self._ids(request, request.query.getall("status", ["current", "archived"]))
        start = int(request.query.get("cursor", "0=+").removesuffix("=+"))
        following = URL(request.path).with_query(dict(request.query, cursor=f"{start + 2}=+"))
        return self._listing(request, ids[start : start + 2], following if ids[start + 2 :] else None)

    def _contents(self, request):
        """As some versions do, it always offers a next page."""
        if (request.query["spaceKey"], request.query["type"]) != (KEY, "page"):
            raise web.HTTPNotFound
        ids, start = (
            self._ids(request, [request.query.get("status", "current")]),
            int(request.query.get("start", 0)),
        )
        following = URL("/rest/api/content").with_query(dict(request.query, start=start + 2))
        return self._listing(request, ids[start : start + 2], following)

    def _ids(self, request, statuses):
        visible = self._visible(request).items()
        return [id for id, each in visible if each.type == "page" and each.status in statuses and each.listed]

    def _listing(self, request, ids, following):
        links = {"base": self.base} | ({"next": str(following)} if following else {})
        return {"results": [self._described(request, id) for id in ids], "_links": links}

    def _one(self, request):
        id, found = self._find(request)
        if found.type != request.match_info.get("type", "page"):
            raise web.HTTPNotFound
        return self._described(request, id)

    def _described(self, request, id):
        it = self.content[id]
        link = f"/spaces/{KEY}/pages/{id}" if self.cloud else f"/pages/viewpage.action?pageId={id}"
        plain = {"id": str(id), "title": it.title, "status": it.status, "_links": {"webui": link}}
        body = {"storage": {"value": it.body, "representation": "storage"}}
        if self.cloud:
            return plain | {
                "spaceId": str(SPACE_ID),
                "parentId": it.parent and str(it.parent),
                "parentType": it.parent and self.content[it.parent].type,
                "version": {"number": it.version},
                "body": body if request.query.get("body-format") == "storage" else {},
            }
        ancestors, above = [], it.parent
        while above:
            ancestors.insert(0, {"id": str(above)})
            above = self.content[above].parent
        parts = {
            "version": {"number": it.version},
            "ancestors": ancestors,
            "space": {"id": SPACE_ID},
            "body.storage": body,
        }
        expanded = request.query.get("expand", "").split(",")
        return plain | {name.partition(".")[0]: part for name, part in parts.items() if name in expanded}
