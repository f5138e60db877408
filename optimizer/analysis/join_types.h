#pragma once

#include "frontend/logical/join_types.h"
