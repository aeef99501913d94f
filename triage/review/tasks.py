from triage.jobs.queue import handler
from triage.review.opinions import ask_opinion
from triage.review.review_states import regather
from triage.review.suggestions import suggest

handler("suggest")(suggest)
handler("regather")(regather)
handler("opinion")(ask_opinion)
