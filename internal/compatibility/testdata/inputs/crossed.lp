min x
st
 total: x + y >= 1
bounds
 2 <= x <= 1
end
