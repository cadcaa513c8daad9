# R's PSIS-LOO of Stan CSV files, read with data.table, on every core.
cores <- parallel::detectCores()
chains <- lapply(commandArgs(TRUE), function(path) {
  chain <- data.table::fread(cmd = paste("grep -v '^#'", shQuote(path)), nThread = cores)
  as.matrix(chain[, startsWith(names(chain), "log_lik"), with = FALSE])
})
terms <- do.call(rbind, chains)
chain_id <- rep(seq_along(chains), sapply(chains, nrow))
efficiency <- loo::relative_eff(exp(terms), chain_id, cores = cores)
print(loo::loo(terms, r_eff = efficiency, cores = cores))
