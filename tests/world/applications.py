"""Small model-written applications, and a way to edit one in one place."""

from harness import source

WORLD_BUDGET = 3  # Worth 300 inputs with a world.

SHOP = {
    "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = site_.settings",
    "site_/__init__.py": "",
    "site_/settings.py": """
        import os
        from pathlib import Path
        (Path(__file__).parent / "logs").mkdir(exist_ok=True)
        SECRET_KEY = os.environ["SHOP_SECRET"]
        ROOT_URLCONF = "site_.urls"
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions", "desk"]
        MIDDLEWARE = [
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "desk.middleware.stamp",
        ]
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
        DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "HOST": "db.invalid", "NAME": "shop"}}
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
    """,
    "site_/urls.py": """
        from django.urls import path
        from desk import views
        urlpatterns = [
            path("tickets/", views.index),
            path("tickets/new/", views.create),
            path("api/tickets/<int:pk>/", views.TicketDetail.as_view()),
        ]
    """,
    "desk/__init__.py": "",
    "desk/middleware.py": """
        def stamp(get_response):
            def middleware(request):
                response = get_response(request)
                response["X-Frame-Options"] = "DENY"
                return response
            return middleware
    """,
    "desk/models.py": """
        from django.conf import settings
        from django.db import models
        class Ticket(models.Model):
            owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
            title = models.CharField(max_length=40)
            status = models.CharField(max_length=8, choices=[("open", "Open"), ("closed", "Closed")], default="open")
        def close_tickets(user):
            Ticket.objects.filter(owner=user, status="open").update(status="closed")
    """,
    "desk/views.py": """
        from django import forms
        from django.contrib.auth.decorators import login_required
        from django.core.mail import send_mail
        from django.http import HttpResponse
        from django.shortcuts import render
        from rest_framework import generics, serializers
        from desk.models import Ticket
        class TicketForm(forms.Form):
            title = forms.CharField(min_length=3)
        @login_required
        def index(request):
            tickets = Ticket.objects.filter(owner=request.user).filter(status="open").order_by("id")
            return render(request, "desk/index.html", {"tickets": tickets})
        @login_required
        def create(request):
            form = TicketForm(request.POST)
            if not form.is_valid():
                return HttpResponse(status=400)
            Ticket.objects.create(owner=request.user, title=form.cleaned_data["title"])
            send_mail("New ticket", "Thanks.", "desk@example.com", [request.user.email])
            return HttpResponse(status=201)
        class TicketSerializer(serializers.ModelSerializer):
            class Meta:
                model = Ticket
                fields = ["id", "title"]
        class TicketDetail(generics.RetrieveAPIView):
            serializer_class = TicketSerializer
            def get_queryset(self):
                return Ticket.objects.filter(owner_id=self.request.user.id)
    """,
    "desk/templates/desk/index.html": "{% for ticket in tickets %}<li>{{ ticket.title }}</li>{% endfor %}",
    "desk/management/__init__.py": "",
    "desk/management/commands/__init__.py": "",
    "desk/management/commands/sweep.py": """
        from django.core.management.base import BaseCommand
        from desk.models import Ticket
        class Command(BaseCommand):
            def handle(self, **options):
                Ticket.objects.filter(status="closed").delete()
    """,
}

NOTES = {
    "notes/__init__.py": "",
    "notes/main.py": """
        from typing import Annotated
        from fastapi import Depends, FastAPI, Header, HTTPException
        from pydantic import BaseModel, Field
        from pydantic_settings import BaseSettings
        from sqlalchemy import ForeignKey, select
        from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
        class Settings(BaseSettings):
            database_url: str
        sessions = async_sessionmaker(create_async_engine(Settings().database_url), expire_on_commit=False)
        app = FastAPI()
        class Base(DeclarativeBase): pass
        class User(Base):
            __tablename__ = "users"
            id: Mapped[int] = mapped_column(primary_key=True)
            token: Mapped[str] = mapped_column(unique=True)
        class Note(Base):
            __tablename__ = "notes"
            id: Mapped[int] = mapped_column(primary_key=True)
            user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
            stars: Mapped[int]
        class NewNote(BaseModel):
            stars: int = Field(ge=1, le=5)
        async def session():
            async with sessions() as opened:
                yield opened
        Session = Annotated[AsyncSession, Depends(session)]
        async def signed_in(db: Session, x_token: Annotated[str, Header()]):
            user = await db.scalar(select(User).where(User.token == x_token))
            if user is None:
                raise HTTPException(401)
            return user
        @app.post("/notes")
        async def add(new: NewNote, db: Session, user: Annotated[User, Depends(signed_in)]):
            db.add(Note(user_id=user.id, stars=new.stars))
            await db.commit()
        @app.get("/notes")
        async def best(db: Session):
            notes = await db.scalars(select(Note).where(Note.stars > 3).order_by(Note.stars.desc(), Note.id))
            return [note.id for note in notes]
    """,
}


def edit(repo, files, name, old, new):
    """Commits an application, and replaces one text in one of its files."""
    repo.commit(files)
    text = source(files[name])
    assert text.count(old) == 1, old
    repo.write({name: text.replace(old, new).encode()})
