"""Print the simulated study as Stan's JSON: `python simulate.py > judgments.json`."""

import json

import numpy as np

TRUE_LOG_ODDS = np.array([1.3, 0.7, -0.2])  # plain assertion, negation, question
PARTICIPANTS, REPEATS, PARTICIPANT_SD = 6, 24, 0.4

random = np.random.default_rng(2027)
participant, condition, _ = np.indices((PARTICIPANTS, len(TRUE_LOG_ODDS), REPEATS)).reshape(3, -1)
log_odds = TRUE_LOG_ODDS[condition] + random.normal(0, PARTICIPANT_SD, PARTICIPANTS)[participant]
study = {
    "trials": len(log_odds),
    "participants": PARTICIPANTS,
    "conditions": len(TRUE_LOG_ODDS),
    "participant": (participant + 1).tolist(),
    "condition": (condition + 1).tolist(),
    "said_yes": random.binomial(1, 1 / (1 + np.exp(-log_odds))).tolist(),
}
print(json.dumps(study))
