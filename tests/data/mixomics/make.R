# Writes the files of this folder: Rscript make.R
library(mixOmics)
set.seed(1)

class <- sample(rep(0:2, c(22, 16, 12)))
train <- 1:42
layers <- lapply(c(a = 12, b = 9, c = 6), function(width) {
  x <- matrix(rnorm(3 * width), 3)[class + 1, ] + matrix(rnorm(50 * width), 50)
  dimnames(x) <- list(paste0("p", 1:50), paste0("f", 1:width))
  round(x, 3)
})
write.csv(data.frame(class, train = 1:50 %in% train, layers), "cohort.csv", row.names = FALSE)

reference <- function(method, y, ...) {
  fit <- method(lapply(layers, function(x) x[train, ]), factor(y[train]),
    ncomp = 2, design = 0.1, tol = 1e-24, max.iter = 1000, ...
  )
  new <- predict(fit, lapply(layers, function(x) x[-train, ]))
  rbind(
    data.frame(quantity = "loadings", value = c(do.call(rbind, fit$loadings[names(layers)]))),
    data.frame(quantity = "predict", value = unlist(lapply(new$predict, function(p) p[, , 2]))),
    data.frame(quantity = "weights", value = rowMeans(fit$weights))
  )
}
keep <- list(a = c(5, 5), b = c(4, 4), c = c(3, 3))
results <- rbind(
  cbind(case = "dense_3", reference(block.plsda, class)),
  cbind(case = "sparse_3", reference(block.splsda, class, keepX = keep)),
  cbind(case = "dense_2", reference(block.plsda, pmin(class, 1))),
  cbind(case = "sparse_2", reference(block.splsda, pmin(class, 1), keepX = keep))
)
results$value <- round(results$value, 10)
write.csv(results, "reference.csv", row.names = FALSE, quote = FALSE)
