import html
import json
import os
import re
import shutil
import subprocess

import pytest

from edgeshm.models.training.train import train

LABELS = [
    "<script>top.ran=1</script>",
    '"><img src=x onerror=top.ran=1>',
    r"$\frac{$ 5% {{7*7}} &amp;",
    "_hidden",
    "裂缝 é ]]> -->",
    "bell\x07\u202e" + "W" * 120,
]
CHANNELS = ["</text><svg onload=top.ran=1>", "$a_$"]
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --dump-dom""".split()  # noqa: SIM905

# Loads the report in a frame, and leaves what it finds as the only content.
INSPECTOR = """<meta charset="utf-8"><script>onload = () => {
  const page = frames[0].document;
  document.body.textContent = JSON.stringify({
    ran: Boolean(window.ran),
    active: page.querySelectorAll("script, svg, [onerror], [src]:not([src^='data:']), link").length,
    widths: [...page.images].map(image => image.naturalWidth),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    text: page.body.innerText,
  });
}</script><body><iframe width="760" srcdoc="PAGE"></iframe>"""


def in_chromium(source, folder):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the path")
    # Without the page's own policy, so that escaping alone has to hold.
    unguarded = re.sub("<meta http-equiv[^>]*>", "", source)
    inspector = folder / "inspector.html"
    inspector.write_text(INSPECTOR.replace("PAGE", html.escape(unguarded)), encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium, *FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}", inspector.as_uri()]
    dumped = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dumped, re.DOTALL)[1]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("subject", ["data set", "model"])
def test_hostile_text_stays_text(report, store, shaken, tmp_path, subject):
    states = {label: (110, 200 + 8 * place) for place, label in enumerate(LABELS)}
    data = store(shaken(20, seed=0, states=states, names=CHANNELS))
    words = {"title": "</title>" + LABELS[0], "note": LABELS[1]}
    if subject == "model":
        model = train(data, LABELS[0], family="mixed", segment=64, features=8, classifier="lda")
        page = report(model, store(shaken(10, seed=1, states=states, names=CHANNELS)), **words)
    else:
        page = report(data, **words)
    assert {LABELS[0], *LABELS[2:5]} <= set(page.drawn)

    seen = in_chromium(page.source, tmp_path)
    assert (seen["ran"], seen["active"], seen["overflow"]) == (False, 0, 0)
    assert len(seen["widths"]) == page.source.count("<figure>") >= 4 and all(seen["widths"])
    assert all(text in seen["text"] for text in [*LABELS[:5], *CHANNELS, *words.values()])
    assert "\u202e" not in seen["text"]
