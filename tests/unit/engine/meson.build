unit_suites += []
