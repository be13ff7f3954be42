"""Reading a report's HTML."""

import html
import re


def text(source, name):
    """The words of the header, section or block with this ID."""
    return words(re.search(rf'<(\w+)[^>]* id="{name}".*?</\1>', source, re.DOTALL)[0])


def words(source):
    source = re.sub("<style>.*</style>|<script>.*</script>|<[^>]+>", " ", source, flags=re.DOTALL)
    return " ".join(html.unescape(source).split())


def bars(source):
    """The text beside each labelled bar of a patient's card."""
    found = re.findall('class="bar"><span>(.*?)</span>.*?<span>(.*?)</span>', source)
    return {html.unescape(label): html.unescape(text).replace("−", "-") for label, text in found}


def titles(source):
    return re.findall("<figcaption><b>(.*?)</b>", source)
