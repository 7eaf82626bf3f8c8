"""Using a page in ways that work in both browsers."""


def retype(box, text):
    """In Firefox, Playwright's `fill` adds to the number in a box instead of replacing it."""
    box.press("ControlOrMeta+a")
    box.press_sequentially(text)


def open_tab(page, title):
    page.locator("nav").get_by_role("button", name=title, exact=True).click()
