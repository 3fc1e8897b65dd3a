def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()
