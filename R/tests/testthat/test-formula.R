test_that("a formula is taken apart into columns and terms", {
  parts <- formula_settings(survival::Surv(event = state == "gone", `os days`) ~ age + `T stage`)
  expect_mapequal(c(parts), list(
    target = "state", time = "os days", event = "gone", covariates = c("age", "T stage")
  ))
  expect_identical(c(formula_settings(size ~ 1)), list(target = "size"))
  parts <- formula_settings(Surv(start, days / 365, died) ~ log(age) * stage)
  expect_identical(parts$entry, "start")
  expect_identical(parts$covariates, c("log(age)", "stage", "log(age):stage"))
  expect_identical(attr(parts, "computed"), c("days/365", "log(age)", "log(age):stage"))
})

test_that("a term that depends on other patients, or runs other code, is refused by name", {
  for (term in c("scale(age)", "poly(age, 2)", "strata(site)", "offset(age)", "log(stop())")) {
    expect_error(formula_settings(reformulate(term, "y")), term,
      fixed = TRUE, class = "omicweft_input_error"
    )
  }
  expect_refusal(computed_column("base::quit()", data.frame()), "takes only columns")
  expect_refusal(formula_settings(y ~ .), "omics are always used")
  expect_refusal(formula_settings(~age), "left side")
  expect_refusal(formula_settings(Surv(days, died, type = "left") ~ 1), "left.*only right-censored")
  expect_refusal(job_of(NULL, y ~ age, list(covariates = "stage")), "'covariates' already")
})

test_that("an interaction has the columns of model.matrix()", {
  sheet <- data.frame(
    sample = 1:6, age = c(40, 51, 62, 73, 55, 48), `T stage` = c("I", "II", "III"),
    check.names = FALSE
  )
  ours <- sapply(products(quote(log(age):`T stage`), sheet), computed_column, sheet)
  expect_equal(ours, stats::model.matrix(~ 0 + log(age):`T stage`, sheet), ignore_attr = TRUE)
  expect_refusal(computed_column("log(age - 51)", sheet), "is NaN for patient '1', '2', '6'")
})

skip_without_python()

test_that("a saved model computes its terms for new patients", {
  sheet <- make_sheet(age = 30 + 1:48 + 20 * (status == "case"), grade = rep_len(1:3, 48))
  by_hand <- cbind(sheet, `log(age)` = log(sheet$age), `factor(grade)` = factor(sheet$grade))
  train <- function(...) do.call(ow_train, c(list(..., model = "teminet"), quick))
  model <- train(ow_cohort(make_layers(), sheet), y ~ log(age) + factor(grade))
  wanted <- train(ow_cohort(make_layers(), by_hand), "y", covariates = names(by_hand)[4:5])
  again <- ow_load(ow_save(model, withr::local_tempfile()))
  few <- function(sheet) ow_cohort(make_layers(2), sheet)[, sheet$grade != 1]
  expect_equal(expect_silent(predict(again, few(sheet))), predict(wanted, few(by_hand)))

  crossed <- train(ow_cohort(make_layers(), sheet), y ~ age * factor(grade))
  expect_length(crossed$covariates, 5)
  expect_equal(
    predict(crossed, few(sheet), "prob"),
    predict(crossed, ow_cohort(make_layers(2), sheet), "prob")[sheet$grade != 1, ]
  )
  expect_refusal(train(ow_cohort(make_layers(), sheet), y ~ log(weight)), "no column 'weight'")
})
