/* From a hotspot's figures to the causes of its time. */
#pragma once

#include "report/advice/advice.h"
#include "report/advice/sheet.h"

/* Adds those of the advice's last hotspot, which the sheet has been filled for. */
void findings_add(struct advice *advice, const struct sheet *sheet);
