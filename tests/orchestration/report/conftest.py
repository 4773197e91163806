import re

import pytest

# Every piece of text that overlaps another, sticks out of its cell or the page, or is too small to read.
LAYOUT_FAULTS = """() => {
  const faults = [], boxes = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, text = node.data.trim(), range = document.createRange();
    range.selectNodeContents(node);
    const frame = node.parentElement.closest("td, th, figure, .card, html").getBoundingClientRect();
    for (const box of text ? range.getClientRects() : []) {
      if (box.left < frame.left - 1 || box.right > frame.right + 1) faults.push(`clipped: ${text}`);
      if (parseFloat(getComputedStyle(node.parentElement).fontSize) < 11.5) faults.push(`tiny: ${text}`);
      boxes.push([box, node]);
    }
  }
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  boxes.forEach(([a, first], i) => boxes.slice(0, i).forEach(([b, second]) => {
    if (first !== second && shared(a, b, "left", "right") > 1 && shared(a, b, "top", "bottom") > 4)
      faults.push(`overlap: ${first.data} and ${second.data}`);
  }));
  if (document.documentElement.scrollWidth > window.innerWidth) faults.push("scrolls sideways");
  return faults;
}"""


@pytest.fixture
def read(browser):
    """Opens a report, requires that it is sound on a phone and on a desk, and returns the page."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_report(path):
        page.goto(path.as_uri())
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(LAYOUT_FAULTS) == []
        assert not trouble
        assert page.locator("script").count() == 0
        assert path.stat().st_size < 1e6
        assert not re.search(r"\b(nan|None|undefined|inf)\b|<NA>|\b1 (columns|rows|accounts)", page.inner_text("body"))
        return page

    yield open_report
    page.close()
