from triage.harvest.cases import Suggest, SuggestOne
from triage.review import opinions, review_states, suggestions

Suggest.handle_with(suggestions.suggest)
SuggestOne.handle_with(suggestions.suggest_one)
suggestions.SuggestAgain.handle_with(suggestions.suggest_again)
review_states.Regather.handle_with(review_states.regather)
opinions.AskOpinion.handle_with(opinions.ask_opinion)
