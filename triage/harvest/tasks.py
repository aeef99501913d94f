from triage.harvest import harvest, rulings, sampling
from triage.intake.changes import Harvest

Harvest.handle_with(harvest.harvest)
harvest.HarvestAgain.handle_with(harvest.harvest_again)
harvest.HarvestSome.handle_with(harvest.harvest_some)
harvest.AskRuling.handle_with(rulings.ask_ruling)
sampling.DrawSamples.handle_with(harvest.draw_samples)
