// What the parts of the page's data share. script/model.js describes that data, and reads it.
#pragma once

#include "common/json/writer.h"
#include "common/model/profile.h"

enum {
  KP_PAGE_NAME_COLUMNS = 60
};

typedef struct {
  kp_json json;
  kp_profile *profile;  // Folded.
  kp_profile *unfolded; // NULL if there is no family.
  kp_list names;
  bool shows[KP_SPREAD]; // For each metric.
} kp_page;

// Each of these writes one element of a list.
// A name may be thousands of characters long, so it is written once and rows give its number.
void kp_page_put_name(kp_page *page, const kp_name *name);
void kp_page_put_whole(kp_page *page, double value);
// Empties `text`, for the next.
void kp_page_put_text(kp_page *page, kp_out *text);
void kp_page_put_source(kp_page *page, kp_source source);

// Once all rows are written.
void kp_page_put_names(kp_page *page);

// The flat tables and the tree, and those of the families' members.
void kp_page_put_rows(kp_page *page);
void kp_page_put_device(kp_page *page);
