"""The review page's routes, and the work behind them."""
