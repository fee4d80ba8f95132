return dofile(vk.path "../lua/support.lua")
