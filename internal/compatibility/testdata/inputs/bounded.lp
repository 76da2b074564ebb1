min 2 x + 3 y + 5 w
st
 demand: x + y + w >= 4
bounds
 x <= 3
end
