# Writes patients.csv and expected.csv: Rscript make.R
library(survival)
set.seed(3)
n <- 120
risk <- round(rnorm(n), 3)
first <- rexp(n, 0.1 * exp(0.8 * risk))
other <- rexp(n, 0.04)
lost <- runif(n, 2, 30)
time <- ceiling(pmin(first, other, lost)) # whole numbers, for ties
status <- apply(cbind(lost, first, other), 1, which.min) - 1
entry <- floor(time * runif(n, 0, 0.6))
patients <- data.frame(time, status, entry, risk, family = rep(1:40, 3))
write.csv(patients, "patients.csv", row.names = FALSE)

by_ten <- function(fit) {
  at <- summary(fit, times = 10)
  if (is.null(at$pstate)) c(1 - at$surv, at$std.err) else c(at$pstate[, 2], at$std.err[, 2])
}
effect <- function(fit) summary(fit)$coefficients[1, c("coef", "se(coef)")]
expected <- with(patients, rbind(
  kaplan_meier = by_ten(survfit(Surv(time, status == 1) ~ 1)),
  late_entry = by_ten(survfit(Surv(entry, time, status == 1) ~ 1, id = seq_len(n), robust = TRUE)),
  competing = by_ten(survfit(Surv(time, factor(status)) ~ 1)),
  competing_late_entry = by_ten(survfit(Surv(entry, time, factor(status)) ~ 1, id = seq_len(n))),
  follow_up = c(median(survfit(Surv(time, status != 1) ~ 1)), NA),
  slope = effect(coxph(Surv(time, status == 1) ~ risk)),
  late_entry_slope = effect(coxph(Surv(entry, time, status == 1) ~ risk)),
  competing_slope = effect(coxph(
    Surv(fgstart, fgstop, fgstatus) ~ risk,
    data = finegray(Surv(time, factor(status)) ~ risk, etype = "1"), weights = fgwt, robust = FALSE
  )),
  high_risk = effect(coxph(Surv(time, status == 1) ~ I(risk > 0.2)))
))
colnames(expected) <- c("value", "error")
write.csv(data.frame(name = rownames(expected), expected), "expected.csv", row.names = FALSE)
