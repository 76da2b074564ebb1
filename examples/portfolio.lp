\ Split a fund among five assets so as to earn at least 6% a year with the least
\ variance. The variables are shares of the fund, and the figures are made up.
\ Returns are in percent, so the variance is in percent squared.

Minimize
 variance: [ 50 bonds^2 + 512 stocks^2 + 1152 emerging^2 + 392 property^2 + 450 gold^2
           + 32 bonds * stocks + 56 bonds * property + 1080 stocks * emerging
           + 540 stocks * property + 670 emerging * property + 140 emerging * gold ] / 2

Subject To
 budget: bonds + stocks + emerging + property + gold = 1
 return: 3 bonds + 8 stocks + 10 emerging + 6.5 property + 4 gold >= 6
 equity: stocks + emerging <= 0.6

Bounds
 \ No share is negative, since a variable is at least 0 unless stated.
 property <= 0.25
 gold <= 0.1

End
