// The parts of ./run bench. docs/performance.md gives the method. A part throws if a call fails.
#pragma once

#include "tests/bench/report.h"

namespace present::bench {

void MeasureValidation(Report& report);
void MeasureAwkward(Report& report);
void MeasurePublish(Report& report);
void MeasureReplay(Report& report);
void MeasureViews(Report& report);
void MeasurePreview(Report& report);
void MeasurePostgres(Report& report);
void MeasureHttp(Report& report);
void MeasureScale(Report& report);
void MeasureSdk(Report& report);
void MeasureWeb(Report& report);
void MeasureAccess(Report& report);
void MeasureInterfaces(Report& report);

}  // namespace present::bench
