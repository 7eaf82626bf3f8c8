# Writes the two tables beside it: Rscript splines.R
doses <- c(0, 1, 2.5, 7, 15, 22, 31, 40)
basis <- splines::bs(doses, knots = c(8, 20), Boundary.knots = c(0, 40))
write.csv(data.frame(dose = doses, basis), "b_spline.csv", row.names = FALSE)

# A thin-plate regression spline's fit to a wavy line, with no penalty.
x <- round(seq(-2, 2, length.out = 25) + 0.3 * sin(seq(0, 6, length.out = 25)), 2)
y <- sin(2 * x) + 0.3 * cos(7 * x)
smooth <- mgcv::gam(y ~ s(x, bs = "tp", k = 10, fx = TRUE))
write.csv(data.frame(x, y, fitted = fitted(smooth)), "thin_plate.csv", row.names = FALSE)
