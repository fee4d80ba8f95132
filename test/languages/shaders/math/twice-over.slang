float twice(float x) { return 2 * x; }
#ifdef BROKEN
float broken() { return oops; }
#endif
