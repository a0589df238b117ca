"""A shop's support agent earns a skill, is given it, and loses it when the refunds begin to fail.

    ANTHROPIC_API_KEY=... python examples/support_agent.py

It makes about 40 small calls to the API, which you pay for. Its memory is a temporary folder.
"""

from tempfile import TemporaryDirectory
from typing import Any, Literal

import anthropic

import hardwon

MODEL = "claude-sonnet-5-5"
SYSTEM = "You answer a shop's customers. Look an order up before you refund it, and refund only delivered orders."
MAX_TURNS = 8


class Shop:
    def __init__(self) -> None:
        self.refunded: set[str] = set()
        self.takes_refunds = True

    def get_order(self, order_id: str) -> dict[str, object]:
        """Look up an order's status and total.

        Args:
            order_id: As on the receipt.
        """
        return {"order_id": order_id, "status": "delivered", "total": 40}

    def refund_order(self, order_id: str, amount: int, reason: Literal["damaged", "late", "other"]) -> str:
        """Pay an order's money back to the customer."""
        if not self.takes_refunds:
            raise RuntimeError("Refunds have moved to the returns desk.")
        self.refunded.add(order_id)
        return f"Refunded {amount} for the reason: {reason}."


def small_amounts(tool: str, arguments: dict[str, Any]) -> bool:
    """A real application might ask a person here."""
    return bool(arguments["amount"] <= 100)


def serve(client: anthropic.Anthropic, toolbox: hardwon.Toolbox, shop: Shop, order: str) -> None:
    """The usual loop of tool use. The lines that name `run` or `toolbox` are all that hardwon adds."""
    with toolbox.run(f"My order {order} arrived damaged. Please refund all of it.") as run:
        messages: list[Any] = [{"role": "user", "content": run.prompt}]
        for _ in range(MAX_TURNS):
            reply = client.messages.create(
                model=MODEL,
                max_tokens=4000,
                system=f"{SYSTEM}\n\n{run.system}",
                tools=toolbox.definitions(),
                messages=messages,
            )
            if reply.stop_reason != "tool_use":
                break
            results = []
            for block in reply.content:
                if block.type == "tool_use":
                    result = run.call(block.name, block.input)
                    results.append({"type": "tool_result", "tool_use_id": block.id, **vars(result)})
            messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
        # The shop's own books say how it went, and not the model.
        run.finish("succeeded" if order in shop.refunded else "failed")
    stages = ", ".join(skill.stage for skill in toolbox.skills()) or "none"
    print(f"{order}: refunded {order in shop.refunded}, skills given {len(run.skills)}, skills now: {stages}")


def main(folder: str) -> None:
    client, shop = anthropic.Anthropic(), Shop()
    toolbox = hardwon.Toolbox.from_functions(
        [shop.get_order, shop.refund_order],
        agent="support",
        policy=hardwon.ToolPolicy(read_only=["get_order"], approve=small_amounts),
        persona="Be warm and brief. Never promise a date.",
        continual_learning=True,
        proposer="claude",
        memory=f"{folder}/memory",
        project=folder,
    )
    for number in range(101, 106):
        serve(client, toolbox, shop, f"A-{number}")

    skill = next((skill for skill in toolbox.skills() if skill.finding), None)
    if not skill or not skill.finding:
        raise SystemExit("No skill was written: the runs took other steps, or the model saw no need for one.")
    # `hardwon review` asks the same.
    if input(f"\n{skill.document}\nGive the agent this skill? [y/N] ").strip().lower() != "y":
        return
    with hardwon.Memory.open(toolbox.memory, project=folder) as memory:
        memory.approve(skill.finding)
    for number in range(106, 109):
        serve(client, toolbox, shop, f"A-{number}")

    print("\nRefunds stop working.")
    shop.takes_refunds = False
    for number in range(109, 112):
        serve(client, toolbox, shop, f"A-{number}")
    print(toolbox.skills()[0].reason)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch)
