"""The `claude` proposer: instructor over the Anthropic SDK, with native structured outputs."""

import json
import logging
import random
from datetime import timedelta
from functools import cached_property
from time import sleep
from typing import TYPE_CHECKING, Any

from hardwon import propose
from hardwon.home import api_key
from hardwon.model.entry import Spend, now
from hardwon.model.errors import HardwonError
from hardwon.model.settings import Model
from hardwon.propose import tokens
from hardwon.propose.answer import Answer
from hardwon.propose.calling import Failure, Reply, ask_all
from hardwon.propose.desk import Desk
from hardwon.propose.prices import priced
from hardwon.propose.request import Request

if TYPE_CHECKING:
    from anthropic import Anthropic, APIStatusError
    from anthropic.types import Message

NAME = "claude"
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 60
#: Above about 21,000 the SDK insists on streaming.
MOST_OUTPUT_TOKENS = 20_000
#: instructor logs each failure, which Python would print where nobody has set up logging.
_QUIET = logging.NullHandler()


def run(desk: Desk) -> None:
    from hardwon.propose import batch  # it builds on this module

    if not api_key() and not desk.options.dry_run:
        raise HardwonError(
            "The claude proposer needs ANTHROPIC_API_KEY. Without a key, use --proposer agent or local; "
            "`hardwon config processing.proposer local` changes the default."
        )
    desk.sizer = tokens.with_tiktoken()
    desk.report.sized_by = desk.sizer.name
    caller = Claude(desk.workspace.settings.model, cap(desk))
    if desk.options.dry_run:
        share = batch.DISCOUNT if desk.options.batch else 1
        desk.report.usd += share * sum(caller.likely_cost(request) for request in desk.rehearse())
    elif desk.options.batch:
        batch.run(desk, caller)
    else:
        batch.collect(desk, caller)
        ask_all(desk, caller, cap(desk))


def cap(desk: Desk) -> float:
    """USD that this run may still spend."""
    limits, options = desk.workspace.settings.limits, desk.options
    left = (limits.run_cost if options.max_cost is None else options.max_cost) - desk.report.usd
    if options.unattended:
        today = desk.workspace.index.entries.of(Spend, None, since=now() - timedelta(days=1))
        left = min(
            left,
            limits.daily_cost - sum(spend.usd for spend in today if spend.unattended and spend.by == NAME),
        )
    return max(left, 0)


class Claude:
    def __init__(self, model: Model, cap: float) -> None:
        self.model, self.cap = model, cap

    @cached_property
    def client(self) -> "Anthropic":
        import anthropic  # takes seconds

        # The SDK's own retries would sleep for as long as a server says.
        return anthropic.Anthropic(api_key=api_key(), max_retries=0)

    def parameters(self, request: Request) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "max_tokens": room_for_answer(request),
            "system": [{"type": "text", "text": request.instructions, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": request.body}],
            **({"output_config": {"effort": self.model.effort}} if self.model.effort else {}),
        }

    def call(self, request: Request) -> Reply:
        import anthropic

        for attempt in range(1, ATTEMPTS + 1):
            try:
                return self._call_once(request)
            except anthropic.APITimeoutError:
                # It may have been billed, so it counts against the cap at its worst.
                return Reply(Failure("The API did not answer in time.", "run"), self._at_most(request))
            except anthropic.APIConnectionError as error:
                failure = Failure(f"Cannot reach the API: {error.__cause__ or error}", "run")
                pause = _backoff(attempt)
            except anthropic.APIStatusError as error:
                failure, pause = self.diagnose(error), _pause(error, attempt)
            if attempt == ATTEMPTS or pause > LONGEST_WAIT_SECONDS:
                break
            sleep(pause)
        return Reply(failure)

    def worst_case(self, request: Request) -> float:
        return self._at_most(request).usd

    def likely_cost(self, request: Request) -> float:
        return self._estimate(request, room_for_answer(request) // 3).usd

    def cost(self, spend: Spend) -> float:
        return spend.usd

    def over_cap(self, request: Request) -> str:
        return (
            f"The cost cap is reached: the next request could cost {self.worst_case(request):.2f} USD. "
            "The rest stays pending: run again, or raise --max-cost or the settings under [limits]."
        )

    def spend(self, request: Request, message: "Message") -> Spend:
        if not (usage := message.usage):  # a gateway may leave it out
            return self._at_most(request)
        spend = Spend(
            request=request.id,
            by=NAME,
            model=self.model.name,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_input_tokens or 0,
            cache_write_tokens=usage.cache_creation_input_tokens or 0,
        )
        return priced(spend)

    def diagnose(self, error: "APIStatusError") -> Failure:
        said = f"HTTP {error.status_code}: {_detail(error)}"
        match error.status_code:
            case 401 | 403:
                return Failure(f"The API refused the key ({said}). Check ANTHROPIC_API_KEY.", "run")
            case 404:
                return Failure(f"The API does not know {self.model.name} ({said}). Check model.name.", "run")
            case 402 | 429 | 502 | 503 | 504 | 529:
                return Failure(f"The API is taking no more requests for now ({said}). Run again later.", "run")
            case 400 if any(word in said for word in ("credit balance", "usage limit", "spend limit")):
                return Failure(f"The account can spend no more ({said}).", "run")
            case 413:
                return Failure(f"The request was too large ({said}).", "too_long")
        return Failure(f"The API failed the request ({said}).")

    def _call_once(self, request: Request) -> Reply:
        import anthropic
        import instructor
        from instructor.core import InstructorError

        logging.getLogger("instructor").addHandler(_QUIET)
        client = instructor.from_anthropic(self.client, mode=instructor.Mode.JSON_SCHEMA)
        billed: list[Message] = []
        result: Answer | Failure
        client.on("completion:response", billed.append)
        try:
            # No re-asks: each would be paid in full outside the cap, and a refusal would be asked again.
            # No `context=` either, which would render the transcript as a Jinja template.
            result = client.create(
                response_model=propose.task(request.task).SCHEMA, max_retries=0, **self.parameters(request)
            )
        except InstructorError as error:
            if isinstance(error.__cause__, anthropic.APIError):
                raise error.__cause__ from None
            result = Failure("The model's answer did not follow the schema.")
        if not billed or not isinstance(billed[0], anthropic.types.Message):
            return Reply(Failure("The reply was not a message. Check ANTHROPIC_BASE_URL and any proxy.", "run"))
        return Reply(cut_short(billed[0]) or result, self.spend(request, billed[0]))

    def _at_most(self, request: Request) -> Spend:
        return self._estimate(request, room_for_answer(request))

    def _estimate(self, request: Request, output_tokens: int) -> Spend:
        schema = tokens.ESTIMATE.count(json.dumps(propose.task(request.task).SCHEMA.model_json_schema()))
        spend = Spend(request=request.id, by=NAME, model=self.model.name, output_tokens=output_tokens, estimated=True)
        spend.cache_write_tokens = request.tokens + schema  # the dearest kind of input
        return priced(spend)


def cut_short(message: "Message") -> Failure | None:
    """These come with HTTP 200, and what they hold must not be used even if it parses."""
    match message.stop_reason:
        case "refusal":
            return Failure("The model declined to read it.", "refused")
        case "max_tokens" | "model_context_window_exceeded":
            return Failure("The model's answer did not fit in its tokens.", "too_long")
        case "schema_enforcement_failed":
            return Failure("The API could not hold the answer to the schema.")
    return None


def room_for_answer(request: Request) -> int:
    """Thinking counts against it too."""
    return min(MOST_OUTPUT_TOKENS, 6000 + request.tokens // 2)


def _pause(error: "APIStatusError", attempt: int) -> float:
    """Seconds to wait before trying again: infinite where that cannot help."""
    passing = error.status_code in (408, 409, 429) or error.status_code >= 500
    if not passing or "enforced_spend_limit_reached" in error.response.text:
        return float("inf")
    try:
        return max(0, float(error.response.headers["retry-after"]))
    except (KeyError, ValueError):
        return _backoff(attempt)


def _backoff(attempt: int) -> float:
    return float(2**attempt * random.uniform(0.25, 0.5))


def _detail(error: "APIStatusError") -> str:
    match error.body:
        case {"error": {"message": str(message)}}:
            return message
    return error.message[:200]
