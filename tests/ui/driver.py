def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def set_slider(page, label, value):
    """A slider that has only just been shown may still go back to its default."""
    field = page.get_by_label(f"number input for {label}").locator("visible=true")
    for _ in range(5):
        field.fill(str(value))
        page.wait_for_timeout(700)
        if field.input_value() == str(value):
            return
    raise AssertionError(f"{label} does not keep its value")
