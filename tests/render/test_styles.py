"""The style sheet is joined from its files, and reaches the browser in one request."""

from watchfloor.render.templates import STATIC


def test_every_file_of_styles_is_in_the_served_sheet(client):
    served = client.get("/static/style.css")
    assert served.headers["content-type"].startswith("text/css")

    files = list((STATIC / "styles").iterdir())
    assert files
    for file in files:
        assert file.read_text("utf-8") in served.text, f"{file.name} is not listed in render/styles.py"


def test_a_browser_may_keep_its_copy_of_the_sheet(client):
    tag = client.get("/static/style.css").headers["etag"]
    assert client.get("/static/style.css", headers={"if-none-match": tag}).status_code == 304
    assert client.get("/static/style.css", headers={"if-none-match": '"older"'}).status_code == 200
