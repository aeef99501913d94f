"""Asks the optional model about a turn that the detector doubted. Until it answers, the case stands."""

from evals.reading.model import ChatError
from triage.harvest.harvest import AskRuling, HarvestSome
from triage.harvest.models import Ruling
from triage.intake.exchanges import load_transcripts
from triage.intake.models import Message
from triage.jobs.leases import holding
from triage.jobs.models import Job

TURNS_SENT = 5
MOST_SENT = 2000
INSTRUCTIONS = """Read the end of a conversation with an assistant that has long-term memory.
Does the user's last turn say that its memory of them failed: that it forgot what they told it, asked again,
had a detail about them wrong, or used what it was told to forget? A corrected fact about the world does not
count. Reply with only {"correction": true} or {"correction": false}."""


def ask_ruling(job: Job, work: AskRuling) -> None:
    settings = job.project.settings
    message = Message.objects.filter(pk=work.message, ruling=None).first()
    if not (message and settings.model and settings.check_doubtful_turns):
        return
    messages = load_transcripts([message.conversation_id])[message.conversation_id].messages
    said = [each for each in messages[: messages.index(message) + 1] if each.role in ("user", "assistant")]
    turns = [{"role": each.role, "text": each.text[:MOST_SENT]} for each in said[-TURNS_SENT:]]
    is_correction = settings.model.ask(INSTRUCTIONS, {"turns": turns}).get("correction")
    if not isinstance(is_correction, bool):
        raise ChatError("The model said neither true nor false.")
    with holding(job):
        Ruling.objects.create(message=message, is_correction=is_correction)
        if not is_correction:
            HarvestSome([message.conversation_id]).enqueue(job.project)
