package gpu

// ForgetLinearFiltering has the image treated as on a device that cannot filter its format.
func (m *Image) ForgetLinearFiltering() { m.image.Support.Linear = false }
