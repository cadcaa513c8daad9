// Yes/no judgments by several participants under a few linguistic conditions.
data {
  int<lower=1> trials;
  int<lower=1> participants;
  int<lower=1> conditions;
  array[trials] int<lower=1, upper=participants> participant;
  array[trials] int<lower=1, upper=conditions> condition;
  array[trials] int<lower=0, upper=1> said_yes;
}
parameters {
  vector[conditions] beta;  // log odds of "yes" for a typical participant
  real<lower=0> sigma;      // how much participants differ
  vector<multiplier=sigma>[participants] u;
}
model {
  beta ~ normal(0, 1.5);
  sigma ~ normal(0, 1);
  u ~ normal(0, sigma);
  said_yes ~ bernoulli_logit(beta[condition] + u[participant]);
}
generated quantities {
  vector[conditions] p = inv_logit(beta);
}
