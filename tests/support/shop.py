"""Writes the invented sessions in fixtures/claude-code/shop."""

import uuid
from pathlib import Path

from support.claude_code import Transcript

NO_DATABASE = (
    "ERROR tests/conftest.py - psycopg.OperationalError: connection to server at "
    '"localhost", port 5432 failed: Connection refused\n1 error in 0.41s'
)


def session(day):
    return Transcript(session_id(day), cwd="/home/dev/shop", day=day)


def session_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{name}.shop.example"))


def ship(transcript, message, *, passed):
    transcript.bash("uv run ruff format .", output="1 file reformatted, 37 files left unchanged")
    transcript.bash("uv run ruff check .", output="All checks passed!")
    transcript.bash("uv run pytest", output=f"{passed} passed in 3.12s")
    return transcript.bash(f'git commit -am "{message}"', output=f"[main] {message}")


def start_database(transcript, tests):
    transcript.bash(f"uv run pytest {tests}", exit=1, output=NO_DATABASE)
    transcript.agent("The tests need Postgres, and it is not running. I'll start it.")
    transcript.bash("docker compose up -d db", output="Container shop-db-1  Started")
    transcript.bash(f"uv run pytest {tests}", output="6 passed in 1.08s")


def discount_codes():
    t = session(1).user("Add discount codes to the cart: a percentage or a fixed amount off, one per order.")
    t.read("shop/cart.py", content="class Cart:\n    def total(self): ...").edit("shop/cart.py")
    t.agent("Added Cart.apply_discount. It computes float(total) * (1 - rate) and rounds to two places.")
    t.user("No, don't use floats for money. Keep amounts in integer cents.")
    t.edit("shop/cart.py", old="float(total) * (1 - rate)", new="total_cents * (100 - percent) // 100")
    start_database(t, "tests/test_cart.py")
    ship(t, "Add discount codes", passed=41).agent("Discount codes work, in integer cents. Committed.")
    return [t.user("Great, thanks!").agent("You're welcome.")]


def invoices():
    t = session(4).user("Customers want their invoice as a PDF. Pick a library and add a download link.")
    t.agent("WeasyPrint can render the invoice template that you already have.")
    t.bash("pip install weasyprint", output="Successfully installed weasyprint")
    t.user("That never reached the lock file. Always use uv, not pip. Then carry on with the invoice.")
    t.bash("uv add weasyprint", output="Installed 9 packages").edit("shop/invoices.py")
    ship(t, "Offer invoices as PDF", passed=44)
    return [t.agent("The order page now links to /orders/<id>/invoice.pdf.")]


def order_notes():
    t = session(8).user("Let customers leave a delivery note on their order.")
    t.edit("shop/models.py").agent("I'll add the column to the migration that creates the orders table.")
    t.edit("migrations/0003_orders.py").interrupt()
    t.user("Stop, 0003 is already in production. Never edit a migration that has been merged. Add a new one.")
    t.bash("git restore migrations/0003_orders.py")
    t.bash('uv run alembic revision --autogenerate -m "delivery note"', output="Generating 0009_note.py")
    ship(t, "Add delivery notes to orders", passed=46)
    return [t.agent("Delivery notes are in, with a new migration, 0009.")]


def tour():
    t = session(11).user("Morning! Remind me where we decide that shipping is free?")
    t.read("shop/shipping.py", content="FREE_FROM_CENTS = 5000")
    t.agent("In shop/shipping.py: orders of 50.00 or more ship free.")
    t.user("And the banner text? Oh never mind, found it.").agent("Good. Anything else?")
    return [t.user("No, that's all for now.").agent("Until next time.")]


def search():
    t = session(15).user("Product search should forgive typos, maybe with rapidfuzz. Always use uv, not pip.")
    brief = "Find every caller of search_products and report the arguments. Do not change any file."
    t.call("Agent", {"description": "Find the search callers", "prompt": brief, "subagent_type": "Explore"})
    helper = t.subagent("a41c7e2", brief)
    helper.bash("grep -rn search_products shop", output="shop/views.py:52\nshop/api.py:18")
    helper.agent("There are two callers, views.py and api.py. Both pass only the query.")
    t.result("Two callers; both pass only the query.", toolUseResult={"agentId": "a41c7e2"})
    t.bash("uv add rapidfuzz", output="Installed 1 package").edit("shop/search.py")
    start_database(t, "tests/test_search.py")
    ship(t, "Forgive typos in product search", passed=51)
    return [t.agent('Searching for "tee shrit" now finds T-shirts.'), helper]


def tax():
    t = session(19).user("Show VAT as its own line at checkout. The rate depends on the delivery country.")
    t.edit("shop/tax.py", old="", new="vat = float(net) * rate")
    t.agent("Added vat_for(order), which returns a float such as 3.7981. Next is the template.")
    t.user("That's wrong, prices are whole cents here. A float will drift by a cent on big orders.")
    t.edit("shop/tax.py", old="float(net) * rate", new="(net_cents * basis_points + 5000) // 10000")
    t.edit("templates/checkout.html").agent("VAT is now computed in cents and has its own line.")
    fork = t.fork(session_id("19-fork"))
    ship(t, "Show VAT at checkout", passed=55).agent("Committed.")
    fork.user("What would it look like with VAT included in the prices? Just sketch it.")
    return [t, fork.agent("Each price would be gross, with a line 'includes 3.80 VAT' under the total.")]


def stock():
    t = session(24).user(
        "We oversold the blue mug. Track stock per variant and block checkout at zero. "
        "Never edit a migration that has been merged. Add packages if needed. Always use uv, not pip."
    )
    t.edit("shop/models.py").edit("shop/checkout.py")
    t.bash('uv run alembic revision --autogenerate -m "stock"', output="Generating 0010_stock.py")
    ship(t, "Track stock per variant", passed=60)
    t.reject("git push origin main", said="Don't push to main. Push a branch and open a pull request.")
    t.bash("git switch -c stock && git push -u origin stock").bash("gh pr create --fill")
    return [t.agent("The pull request is open.")]


def emails():
    t = session(29).user(
        "Send a confirmation email after payment. Always use uv, not pip. Keep the template plain text."
    )
    t.bash("uv add aiosmtplib", output="Installed 1 package").edit("shop/emails.py")
    t.call("Edit", {"file_path": "/home/dev/shop/shop/emails.py", "new_string": "print(order.email)"})
    remark = "Don't log customers' email addresses, use the order id."
    t.queue(remark).result("The file has been updated.").queue(remark, "remove").deliver(remark)
    t.edit("shop/emails.py", old="print(order.email)", new='log.info("confirmation sent", order=order.id)')
    ship(t, "Confirm orders by email", passed=63)
    return [t.agent("Paid orders get a confirmation. The log shows only the order id.")]


def refunds():
    t = session(34).user("Support partial refunds, line by line. Never edit a migration that has been merged.")
    t.read("shop/payments.py", content="def charge(order): ...").edit("shop/payments.py")
    t.agent("refund(order, amount: float) now calls the payment provider.")
    t.user("Not a float again, please. The refund amount should be an int, in cents, like all our money.")
    t.edit("shop/payments.py", old="amount: float", new="amount_cents: int")
    t.compact("Partial refunds are half done. The user said to keep money in cents, never in floats.")
    start_database(t, "tests/test_payments.py")
    ship(t, "Support partial refunds", passed=69)
    return [t.agent("Single lines can be refunded now.").user("Nice. Lunch time.").agent("Enjoy.")]


def thumbnails():
    t = session(41).user(
        "The catalogue is slow because we serve full-size photos. Generate thumbnails on upload with Pillow. "
        "Always use uv, not pip."
    )
    t.bash("uv add pillow", output="Installed 1 package").edit("shop/images.py").edit("templates/list.html")
    ship(t, "Serve thumbnails in the catalogue", passed=72)
    return [t.agent("Uploads now get a 400 px thumbnail.").user("Looks good to me.").agent("Glad to hear it.")]


def write(folder):
    stories = (discount_codes, invoices, order_notes, tour, search, tax, stock, emails, refunds, thumbnails)
    return [transcript.write(folder) for story in stories for transcript in story()]


if __name__ == "__main__":
    write(Path(__file__).parents[2] / "fixtures" / "claude-code" / "shop")
