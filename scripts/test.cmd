@echo off
rem Runs the tests, installing first whatever is missing. Takes pytest's arguments.
setlocal
cd /d "%~dp0.."
call scripts\prepare.cmd dev
if errorlevel 1 exit /b 1
.venv\Scripts\python.exe -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal -q %*
