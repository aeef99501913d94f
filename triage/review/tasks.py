from triage.intake.holds import HarvestSome
from triage.reading.backlog import AskModel
from triage.review import model_reading, review_states, suggestions

HarvestSome.handle_with(suggestions.harvest_and_suggest)
suggestions.SuggestAgain.handle_with(suggestions.suggest_undecided)
review_states.Regather.handle_with(review_states.regather)
AskModel.handle_with(model_reading.ask_model)
