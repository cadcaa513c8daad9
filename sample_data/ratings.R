# Simulates ratings.csv, and fits an ordinal model to it with brms. Run it from this folder.
library(brms)
set.seed(2027)

trials <- expand.grid(
  trial = 1:8, env = c("assertion", "negation", "question"), subj = sprintf("s%02d", 1:12)
)
effect <- c(assertion = 0, negation = -0.8, question = -1.6)
latent <- effect[trials$env] + rnorm(12, 0, 0.7)[trials$subj] + rlogis(nrow(trials))
trials$rating <- 1 + findInterval(latent, c(-3, -1.8, -0.6, 0.8))
write.csv(trials[c("subj", "env", "rating")], "ratings.csv", row.names = FALSE, quote = FALSE)

fit <- brm(
  rating ~ env + (1 | subj), trials, cumulative("logit"),
  prior = prior(normal(0, 2), class = b), control = list(adapt_delta = 0.95), seed = 2027
)
draws <- as.data.frame(as_draws_df(fit, variable = "^(b|sd|r)_", regex = TRUE))
draws$divergent__ <- nuts_params(fit, pars = "divergent__")$Value
write.csv(round(draws, 4), "ratings_fit.csv", row.names = FALSE)
