from triage.intake.storing import EraseLatecomers
from triage.privacy import erasure, retention, undoing
from triage.privacy.erasure.erasing import erase
from triage.privacy.erasure.traffic import remove_latecomers

undoing.Undo.handle_with(undoing.undo)
erasure.Erase.handle_with(erase)
EraseLatecomers.handle_with(remove_latecomers)
retention.ExpireTraffic.handle_with(retention.expire)
