"""A page that stays open while other things happen, and then posts what a browser would."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class Tab(HTMLParser):
    """The posting form of the page at `url` that has a field or a button named `having`."""

    def __init__(self, client, url, having, response=None):
        super().__init__()
        self.client, self.url, self.having = client, url, having
        self.response = response or client.get(url)
        self.forms, self.area = [], None
        self.feed(self.response.text)
        found = (f for f in self.forms if f["method"] == "post" and having in f["fields"] | f["buttons"])
        self.form = next(found, None)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append({"method": "get", "action": "", "fields": {}, "buttons": {}} | attrs)
        elif tag in ("input", "textarea", "button") and "name" in attrs and "disabled" not in attrs:
            is_box = attrs.get("type") == "checkbox"
            if not is_box or "checked" in attrs:
                value = attrs.get("value", "on" if is_box else "")
                self.forms[-1]["buttons" if tag == "button" else "fields"][attrs["name"]] = value
            self.area = attrs["name"] if tag == "textarea" else None

    def handle_data(self, data):
        if self.area:
            self.forms[-1]["fields"][self.area] += data

    def handle_endtag(self, tag):
        self.area = None

    def __getitem__(self, name):
        return self.form["fields"][name]

    @property
    def text(self):
        return self.response.text

    def retype(self, name, old, new):
        assert old in self[name]
        self.form["fields"][name] = self[name].replace(old, new)
        return self

    def submit(self, press=None, **typed):
        """The tab as it is afterwards. A value of None unticks a box."""
        fields = self.form["fields"] | ({press: self.form["buttons"][press]} if press else {}) | typed
        data = {name: value for name, value in fields.items() if value is not None}
        address = urljoin(self.url, self.form["action"])
        response = self.client.post(address, data, follow=True, headers={"Referer": self.url})
        return Tab(self.client, self.url, self.having, response)
