"""python -m tests.inspector SQLC [UNITTEST_ARGS]"""

import html
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.inspector.browser import Browser, find_chromium

SKIPPED = 77

TABLES = """
CREATE TABLE shop AS SELECT id + 1 AS id, 'region ' || (id % 5) AS region FROM range(25);
CREATE TABLE sale AS
  SELECT id % 25 + 1 AS shop_id, id % 500 AS amount, id % 500 AS twin, 'note ' || id AS note
  FROM range(300000);
"""

JOIN = """
SELECT /* año 😀 */ region, sum(amount * 3 + shop.id) AS total
FROM sale JOIN shop ON shop_id = shop.id
WHERE amount > 10
GROUP BY region
ORDER BY total"""


class Page(unittest.TestCase):
    sqlc: str
    browser: Browser

    def setUp(self) -> None:
        self.page = Path(self.enterContext(tempfile.TemporaryDirectory())) / "page.html"

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors, [])
        self.assertEqual([url for url in self.browser.requests if url != self.page.as_uri()], [])

    def inspect(self, sql: str, theme: str = "light") -> None:
        command = [self.sqlc, "inspect", "--threads", "2", "-o", str(self.page), "-c", TABLES + sql]
        subprocess.run(command, check=True, stdout=subprocess.PIPE)
        self.browser.open(self.page, theme)

    def text(self, selector: str) -> str:
        return "".join(self.browser.texts(selector))

    def test_an_operator_is_marked_in_every_pane(self) -> None:
        self.inspect(JOIN)
        self.browser.click(".operator", "Inner join")
        self.assertEqual(self.text("#sql .selected"), "shop_id = shop.id")
        self.assertEqual(len(self.browser.texts(".operator.selected")), 1)
        self.assertIn("find the row of shop where", self.text("#pipelines .selected"))
        self.assertNotIn("update", self.text("#pipelines .selected"))
        self.assertIn("%shop_id", self.text("#ir .selected"))
        self.assertNotEqual(self.text("#assembly .selected"), "")
        self.assertIn("positional join: id spans 1 to 25", self.text("#findings .body"))

        self.browser.press("Escape")
        self.assertEqual(self.browser.texts(".selected"), [])

    def test_an_expression_is_marked_in_every_pane_and_widens(self) -> None:
        self.inspect(JOIN)
        self.browser.click("#sql span:not(.comment)", " * ")
        self.assertEqual(self.text("#sql .selected"), "amount * 3")
        self.assertIn("Aggregate", self.text(".operator.selected"))
        self.assertIn("update sum(", self.text("#pipelines .selected"))
        self.assertRegex(self.text("#ir .selected"), r"mul i64 %amount\d*, 3")
        self.assertNotEqual(self.text("#assembly .selected"), "")
        instructions = len(self.browser.texts("#ir .selected"))

        self.browser.click("#sql span:not(.comment)", " * ")
        self.assertEqual(self.text("#sql .selected"), "amount * 3 + shop.id")
        self.assertGreater(len(self.browser.texts("#ir .selected")), instructions)

    def test_code_leads_back_to_the_sql(self) -> None:
        self.inspect(JOIN)
        self.browser.click("#pipelines .row", "amount > 10")
        self.assertEqual(self.text("#sql .selected"), "amount > 10")
        self.assertIn("Scan sale", self.text(".operator.selected"))
        self.browser.click("#ir .linked", ", 3")
        self.assertEqual(self.text("#sql .selected"), "amount * 3")
        self.browser.click("#sql span", "ORDER")
        self.assertIn("Sort", self.text(".operator.selected"))

    def test_time_goes_to_the_operator_that_spends_it_within_one_loop(self) -> None:
        self.inspect("SELECT count(*) FROM sale WHERE levenshtein(note, reverse(note)) < 2")
        self.assertRegex(self.browser.texts("#findings .finding")[0], "^Filter")
        shares = [float(text[:-1]) for text in self.browser.texts(".operator .share") if text]
        self.assertAlmostEqual(sum(shares), 100, delta=3)

    def test_only_bad_estimates_are_marked(self) -> None:
        self.inspect("SELECT note FROM sale JOIN range(100000) ON amount + 1000 = id % 1000")
        gather, join = self.browser.texts(".operator:has(.bad)")
        self.assertRegex(gather, "^Gather")
        self.assertRegex(join, r"^Inner join.*0 rows est\. .* too high$")
        self.inspect("SELECT note FROM sale LIMIT 1")
        self.assertEqual(self.browser.texts(".bad"), [])

    def test_exchanges_and_hints(self) -> None:
        self.inspect("""SELECT /*+ shuffle_hash(shop), broadcast(nobody) */ count(region || note)
                        FROM sale JOIN shop ON shop_id = shop.id""")
        self.browser.click("[role=tab]", "Exchanges")
        self.assertRegex(self.text("#findings .body"), r"Shuffle by shop_id[\d.]+ MiB, skew \d")
        self.assertGreater(len(self.browser.texts(".histogram i")), 1)
        self.browser.click("[role=tab]", "Hints")
        self.assertEqual(self.browser.texts("#findings .body .tag"), ["Used", "SyntaxError"])
        self.browser.click(".finding", "nobody")
        self.assertIn("broadcast(nobody)", self.text("#sql .selected"))

    def test_the_timeline_has_compilation_and_morsels(self) -> None:
        self.inspect("SELECT count(*) FROM sale WHERE levenshtein(note, reverse(note)) < 2")
        left, top = self.browser.evaluate(
            "{ const { x, y } = document.querySelector('canvas').getBoundingClientRect(); [x, y] }"
        )
        tips = self.browser.evaluate(f"""{{
            const tips = new Set();
            for (let x = 0; x < 1550; ++x) for (const y of [30, 54]) {{
                const at = {{ clientX: {left} + x, clientY: {top} + y }};
                document.querySelector("canvas").dispatchEvent(new PointerEvent("pointermove", at));
                tips.add(document.getElementById("tooltip").textContent);
            }}
            [...tips].join(";");
        }}""")
        self.assertIn("compiling p1_scan_sale_to_totals", tips)
        self.assertRegex(tips, r"running p1_scan_sale_to_totals\n[^;]* morsels?, [\d,]+ rows")

    def test_a_plan_too_large_for_its_pane_has_a_map(self) -> None:
        self.inspect(" UNION ALL ".join(f"SELECT id * {n} FROM shop" for n in range(2, 40)))
        scrolled = "document.querySelector('#plan .body').scrollTop"
        x, y = self.browser.locate(".map")
        self.browser.mouse("mousePressed", x, y - 380)
        top = self.browser.evaluate(scrolled)
        self.browser.mouse("mouseReleased", x, y - 380)
        self.browser.click(".map")
        self.assertGreater(self.browser.evaluate(scrolled), top)

    def test_sql_names_and_values_stay_text(self) -> None:
        markup = "</script><img src=x onerror=document.title=1><!--<script>/*SCRIPT*/&amp;{}"
        name, value = f"`{markup}`", f"'{markup}'"
        query = (
            f"SELECT /*+ broadcast(`<img src=x></script>`) */ {name} || {value} AS {name} "
            f"FROM v WHERE {name} >= {value}"
        )
        self.inspect(
            f"CREATE TABLE {name} AS SELECT {value} || id AS {name} FROM range(5000);"
            f"CREATE VIEW v AS SELECT * FROM {name};{query}"
        )
        self.assertEqual(self.browser.texts("#sql pre")[0], query)
        self.assertIn(f"Scan {markup}", self.text(".operator"))
        self.assertIn(markup, self.text("#pipelines"))
        for tab in self.browser.texts("[role=tab]"):
            self.browser.click("[role=tab]", tab)
            self.assertEqual(len(self.browser.texts("img, script")), 2)
        self.assertRegex(self.browser.evaluate("document.title"), "sqlc inspector$")

    def test_it_follows_the_theme_and_can_switch(self) -> None:
        def is_dark() -> bool:
            colour = self.browser.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(colour[4:].split(",")[0]) < 128

        self.inspect("SELECT 1", theme="dark")
        self.assertTrue(is_dark())
        self.browser.click("#theme")
        self.assertFalse(is_dark())

    def test_it_works_in_a_sandboxed_frame(self) -> None:
        self.inspect(JOIN)
        framed = f"""{self.page.read_text()}<script type=module>
            parent.postMessage(document.querySelectorAll(".operator").length, "*")</script>"""
        self.page.write_text(f"""<meta charset=utf-8>
            <script>cards = new Promise((tell) => onmessage = ({{ data }}) => tell(data))</script>
            <iframe sandbox=allow-scripts srcdoc="{html.escape(framed)}"></iframe>""")
        cards = len(self.browser.texts(".operator"))
        self.browser.open(self.page)
        reply = self.browser.send("Runtime.evaluate", expression="cards", awaitPromise=True)
        self.assertEqual(reply["result"]["value"], cards)

    def test_no_cards_overlap_in_a_plan_of_every_kind_of_operator(self) -> None:
        self.inspect("""
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5),
              totals AS (SELECT shop_id, twin, sum(amount) total FROM sale GROUP BY ROLLUP (1, 2))
            SELECT /*+ merge(b) */ a.shop_id, rank() OVER (PARTITION BY a.twin ORDER BY b.total)
            FROM totals a FULL JOIN totals b ON a.twin = b.twin JOIN n ON i < a.shop_id
            WHERE a.twin NOT IN (SELECT id FROM shop) OR a.total > (SELECT max(i) FROM n)
            UNION ALL SELECT id, 1 FROM shop UNION ALL VALUES (1, 2)""")
        corners = self.browser.evaluate(
            "[...document.querySelectorAll('.operator')].map(({ style }) => style.left + style.top)"
        )
        self.assertGreater(len(corners), 20)
        self.assertEqual(len(set(corners)), len(corners))
        self.browser.evaluate(
            "for (const each of document.querySelectorAll('.operator')) each.click()"
        )


def main() -> int:
    chromium = find_chromium()
    if chromium is None:
        print("skipped: the inspector's page is tested in Chromium, which is not on PATH")
        return SKIPPED
    Page.sqlc = os.path.abspath(sys.argv.pop(1))
    Page.browser = Browser(chromium)
    try:
        return 0 if unittest.main(exit=False).result.wasSuccessful() else 1
    finally:
        Page.browser.close()


if __name__ == "__main__":
    sys.exit(main())
