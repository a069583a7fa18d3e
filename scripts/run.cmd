@echo off
rem Runs Netwright from this checkout, installing first whatever is missing. Takes netwright's arguments.
call "%~dp0prepare.cmd"
if errorlevel 1 exit /b 1
"%~dp0..\.venv\Scripts\python.exe" -P -m netwright %*
