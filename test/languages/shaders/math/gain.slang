extern static const float GAIN = 1;
