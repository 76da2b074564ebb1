max 3 x + 4 y - w
st
 disc: [ x^2 + y^2 ] <= 25
 total: x + y + w <= 100
end
