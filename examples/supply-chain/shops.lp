\ The shops sell what is delivered, at full price while demand lasts and then at a discount.
Minimize
 loss: - 52 fullChairs1 - 56 fullChairs2 - 31 cheapChairs - 135 fullTables1 - 150 fullTables2
   - 90 cheapTables - 25 specialOrders
Subject To
 chairSales1: fullChairs1 + cheapChairs - deliveredChairs1 <= 0
 chairSales2: fullChairs2 - deliveredChairs2 <= 0
 tableSales1: fullTables1 + cheapTables - deliveredTables1 <= 0
 tableSales2: fullTables2 - deliveredTables2 <= 0
Bounds
 fullChairs1 <= 140
 fullChairs2 <= 230
 fullTables1 <= 60
 fullTables2 <= 95
 specialOrders <= 20
End
