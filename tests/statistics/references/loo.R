# Pointwise PSIS-LOO of the simulated draws, whole and with each chain cut short.
draws <- read.csv("draws.csv")[c("typical", "outlier", "tied", "two_values")]
chains <- array(as.matrix(draws), c(nrow(draws) / 4, 4, ncol(draws)))
rows <- lapply(c(150, 25, 6, 4), function(length) {
  cut <- chains[seq_len(length), , ]
  found <- suppressWarnings(loo::loo(cut, r_eff = loo::relative_eff(exp(cut))))
  data.frame(
    length = length,
    elpd = found$pointwise[, "elpd_loo"],
    p_loo = found$pointwise[, "p_loo"],
    mcse = found$pointwise[, "mcse_elpd_loo"],
    pareto_k = found$diagnostics$pareto_k,
    ess = found$diagnostics$n_eff,
    se = found$estimates["elpd_loo", "SE"]
  )
})
write.csv(do.call(rbind, rows), "loo.csv", row.names = FALSE, quote = FALSE)
