@echo off
rem Makes .venv and installs whatever is missing. Usage: scripts\prepare.cmd [EXTRA]
setlocal
cd /d "%~dp0.."
if not defined PYTHON set PYTHON=python
set EXTRAS=
if not "%~1"=="" set EXTRAS=[%~1]

rem A copy of pyproject.toml marks what is installed.
set STAMP=.venv\installed-%~1.toml
if not exist "%STAMP%" goto install
.venv\Scripts\python.exe -c "import filecmp, sys; sys.exit(not filecmp.cmp(*sys.argv[1:], shallow=False))" pyproject.toml "%STAMP%"
if not errorlevel 1 exit /b 0

:install
echo Installing Netwright into .venv 1>&2
if not exist .venv\Scripts\python.exe "%PYTHON%" -m venv .venv
if not exist .venv\Scripts\python.exe exit /b 1
.venv\Scripts\python.exe -m pip install --quiet --editable ".%EXTRAS%" 1>&2
if errorlevel 1 exit /b 1
copy /y pyproject.toml "%STAMP%" >nul
