// The page on either side of its data, as text that ends with a zero. embed.cmake defines both.
#pragma once

extern const unsigned char kp_template_head[];
extern const unsigned char kp_template_tail[];
