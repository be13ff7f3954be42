# Writes the reference values that tests/outcomes/test_against_r.py checks. Run it in this folder.
library(survival)
set.seed(1)
n <- 80
x <- matrix(round(rnorm(n * 3), 2), n, dimnames = list(NULL, c("x1", "x2", "x3")))
risk <- round(x[, 1], 1)
death <- floor(8 * rexp(n, exp(risk)))
seen <- floor(runif(n, 0, 25))
d <- data.frame(time = pmin(death, seen), event = 1 * (death <= seen), risk, x, w = rexp(n))
d$group <- ifelse(d$risk > 0, "high risk", "low risk")
y <- Surv(d$time, d$event)

fixed <- coxph(y ~ offset(risk), d, ties = "efron")
d$martingale <- residuals(fixed)
ridge <- coxph(y ~ ridge(x1, x2, x3, theta = 5, scale = FALSE), d, eps = 1e-12, toler.chol = 1e-14)
horizons <- c(4, 10)
# The share of a patient in the state at a time, once the censored have handed theirs on.
known <- function(at) {
    status <- d$event == 1 & d$time <= at
    weight <- c(rttright(Surv(time, event) ~ 1, d, times = at + 0.25))
    data.frame(status, weight, risk = d$risk)[weight > 0, ]
}
auc <- sapply(horizons, function(at) {
    concordance(as.numeric(status) ~ risk, known(at), weights = weight)$concordance
})
grid <- seq(0, 10, length.out = 21)
brier <- sapply(grid, function(at) {
    with(known(at), weighted.mean((1 - status - exp(-exp(risk) * at / 8))^2, weight))
})
baseline <- survfit(coxph(y ~ risk, d, init = 1, iter.max = 0, ties = "efron"), data.frame(risk = 0))
curves <- summary(survfit(y ~ group, d, conf.type = "log-log"), times = 6)
values <- c(
    loss = -fixed$loglik,
    score_test = sapply(1:3, function(j) coxph(y ~ x[, j], ties = "efron")$score),
    ridge = unname(coef(ridge)),
    concordance = concordance(y ~ risk, d, reverse = TRUE)$concordance,
    weighted_concordance = concordance(y ~ risk, d, weights = w, reverse = TRUE)$concordance,
    concordance_uno = concordance(y ~ risk, d, reverse = TRUE, timewt = "n/G2", ymax = 10)$concordance,
    auc = auc,
    integrated_brier = mean(brier[-1] + brier[-21]) / 2,
    baseline = summary(baseline, times = 6)$surv,
    survival = curves$surv, low = curves$lower, high = curves$upper, at_risk = curves$n.risk,
    log_rank = pchisq(survdiff(y ~ group, d)$chisq, 1, lower.tail = FALSE)
)
write.csv(d, "patients.csv", row.names = FALSE)
write.csv(data.frame(name = names(values), value = values), "expected.csv", row.names = FALSE)
