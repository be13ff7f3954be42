"""Reading a report's HTML."""

import html
import re


def text(source, name):
    """The words of the header, section or block with this ID."""
    own = re.search(rf'<(\w+)[^>]* id="{name}".*?</\1>', source, re.DOTALL)[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", own)).split())


def titles(source):
    return re.findall("<figcaption><b>(.*?)</b>", source)
